package reader

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/md5"
	"encoding/base64"
)

// decrypt recovers a password: AES-256-CBC with PKCS#7, under a key and IV that
// come from the token's text by OpenSSL's EVP_BytesToKey (MD5, one round, no
// salt). The token crosses the same wire, so this hides nothing from an
// eavesdropper; TLS does. It returns "" for anything malformed.
func decrypt(token, encrypted string) string {
	var derived, digest []byte
	for len(derived) < 32+aes.BlockSize {
		sum := md5.Sum(append(digest, token...))
		digest, derived = sum[:], append(derived, sum[:]...)
	}
	text, err := base64.StdEncoding.DecodeString(encrypted)
	if err != nil || len(text) == 0 || len(text)%aes.BlockSize != 0 {
		return ""
	}
	block, _ := aes.NewCipher(derived[:32]) // fails only for a key of the wrong size
	cipher.NewCBCDecrypter(block, derived[32:]).CryptBlocks(text, text)
	padding := text[len(text)-1]
	password, padded := bytes.CutSuffix(text, bytes.Repeat([]byte{padding}, int(padding)))
	if !padded || padding == 0 || padding > aes.BlockSize {
		return ""
	}
	return string(password)
}
