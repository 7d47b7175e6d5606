package reader

import (
	"encoding/base64"
	"testing"
)

func TestDecryptAgreesWithOpenSSL(t *testing.T) {
	bytes := make([]byte, 128)
	for i := range bytes {
		bytes[i] = byte(i)
	}
	token := base64.StdEncoding.EncodeToString(bytes)
	for encrypted, want := range map[string]string{"VeV+Jh1DR/wJl1um+woyaA==": "testPwd1", "AAAAAAAAAAAAAAAAAAAAAA==": "", "AAAA": "", "?": "", "": ""} {
		if got := decrypt(token, encrypted); got != want {
			t.Errorf("decrypt(%q) = %q, want %q", encrypted, got, want)
		}
	}
}
