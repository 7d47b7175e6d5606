package story

import "slices"

const (
	// enoughAlone is how many words in common make a copy whatever the headline.
	// Shorter notes, as of dividends, are often the same for two companies.
	enoughAlone = 20
	// enoughWithTitle is the same for articles whose headlines agree, headline included.
	enoughWithTitle = 6
	// lookAhead is how many sentences one copy may have inserted in one place.
	lookAhead = 8
)

// likeness is how far two articles' texts agree.
type likeness uint8

const (
	different likeness = iota
	// titled texts are one story only together with their headlines.
	titled
	same
)

// compare lines up the sentences of two articles. A copy can gain or lose
// sentences. But where each has something else in the same place, two stories
// were most likely made from one template.
func compare(a, b *Print) likeness {
	verdict, shared, longest := same, 0, max(length(a.sentences), length(b.sentences))
	x, y := a.sentences, b.sentences
	if opens := max(a.opensWith(b), b.opensWith(a)); opens > 0 {
		x, y, shared = x[1:], y[1:], opens
	}
	for len(x) > 0 || len(y) > 0 {
		i, j := nextShared(x, y)
		if verdict = min(verdict, judge(x[:i], y[:j], shared == 0, i == len(x))); verdict == different {
			return different
		}
		if x, y = x[i:], y[j:]; len(x) > 0 {
			x, y, shared = x[1:], y[1:], shared+int(x[0].words)
		}
	}
	switch {
	case shared+min(len(a.title), len(b.title)) < enoughWithTitle, shared == 0 && (longest > 0 || a.keys[titleKey] != b.keys[titleKey]):
		return different
	case shared < enoughAlone || shared*5 < longest:
		return min(verdict, titled)
	}
	return verdict
}

// opensWith returns the length of the other's first sentence, if this one's is that with a few words before it.
func (p *Print) opensWith(other *Print) int {
	if len(p.sentences) == 0 || len(other.sentences) == 0 {
		return 0
	}
	extra := int(p.sentences[0].words) - int(other.sentences[0].words)
	if extra <= 0 || extra > bylineWords {
		return 0
	}
	var prefix uint32
	for _, hash := range p.opening[:extra] {
		prefix = prefix*step + hash
	}
	for range other.sentences[0].words {
		prefix *= step
	}
	if p.sentences[0].sum-prefix != other.sentences[0].sum {
		return 0
	}
	return int(other.sentences[0].words)
}

// nextShared returns the places of the nearest sentence that both have, or else their ends.
func nextShared(x, y []sentence) (i, j int) {
	for skipped := range 2 * lookAhead {
		for i := max(0, skipped-len(y)+1); i <= min(skipped, len(x)-1); i++ {
			if x[i].sum == y[skipped-i].sum {
				return i, skipped - i
			}
		}
	}
	return len(x), len(y)
}

// judge weighs what two texts have in one place, where they do not agree.
func judge(x, y []sentence, first, last bool) likeness {
	if length(x) > length(y) {
		x, y = y, x
	}
	switch {
	case len(x) == 0 && (last || isCredit(y)):
		return same
	case len(x) == 0 && (!first || length(y) <= bylineWords/2):
		return titled
	case len(x) == 0, first && last: // a new lead on an old text is news
		return different
	case last && isByline(x) && length(y) > bylineWords: // one was cut, and then signed
		return same
	case (first || last) && isByline(x) && isByline(y), isReworded(x, y):
		return titled
	}
	return different
}

// isCredit reports whether some sentences are more likely a byline or a dateline than a statement.
func isCredit(run []sentence) bool {
	return length(run) <= 2*bylineWords && !slices.ContainsFunc(run, func(s sentence) bool { return s.prose > 3 })
}

// isByline is isCredit for a place where the other text has something else.
func isByline(run []sentence) bool {
	return isCredit(run) && length(run) <= bylineWords && !slices.ContainsFunc(run, func(s sentence) bool { return s.numbers })
}

// isReworded reports whether one sentence was edited, with its names and numbers left alone.
func isReworded(x, y []sentence) bool {
	return len(x) == 1 && len(y) == 1 && x[0].facts == y[0].facts && y[0].words-x[0].words <= 3
}

func length(run []sentence) (words int) {
	for _, s := range run {
		words += int(s.words)
	}
	return words
}

// titlesAgree reports whether one headline is the other, with at most some words added.
func titlesAgree(a, b *Print) bool {
	short, long := a.title, b.title
	if len(short) > len(long) {
		short, long = long, short
	}
	found := 0
	for _, hash := range long {
		if found < len(short) && short[found] == hash {
			found++
		}
	}
	return found == len(short) && len(long) <= 2*len(short)
}
