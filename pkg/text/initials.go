package text

// Initials rules out most words without a look at their forms, for every form
// of a word that starts with an ASCII letter or digit starts with that too.
type Initials struct{ wanted [256]bool }

// Add admits the words that may share a form with this one, or start with it.
func (in *Initials) Add(written string) {
	if folded := Fold(written); folded != "" {
		in.wanted[folded[0]] = true
	}
}

// Admit reports false if the word is sure to be none of those added.
func (in *Initials) Admit(written string) bool {
	const lowerCase = 'a' - 'A' // digits have this bit already
	return roles[written[0]] != plain || in.wanted[written[0]|lowerCase]
}
