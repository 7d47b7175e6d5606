// Package sheet makes text safe for a spreadsheet.
package sheet

import "strings"

// Text keeps a spreadsheet from running a cell as a formula.
func Text(cell string) string {
	if cell != "" && strings.ContainsRune("=+-@\t\r", rune(cell[0])) {
		return "'" + cell
	}
	return cell
}
