package tool

import (
	"os"
	"path/filepath"
	"strings"
)

// prefix returns the folder that the package is installed into.
func (p Program) prefix() (string, error) {
	cache, err := os.UserCacheDir()
	return filepath.Join(cache, "newslett", "tools", strings.ReplaceAll(p.Package, "=", "-")), err
}

// completeMark is written last.
const completeMark = ".complete"

// Installed returns the copy in the cache folder. If there is none, its error
// says whether Install would lack the means.
func (p Program) Installed() (string, error) {
	prefix, err := p.prefix()
	if err != nil {
		return "", err
	}
	if _, err := os.Stat(filepath.Join(prefix, completeMark)); err == nil {
		return filepath.Join(prefix, "bin", p.Name), nil
	}
	_, err = p.installer()
	return "", err
}
