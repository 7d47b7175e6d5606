// Package dates reads the dates that feeds and files hold.
package dates

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/itlightning/dateparse"
)

// zones gives the offsets of zone names, which Go would read as UTC. Where a
// name has several meanings, this is the commonest in feeds.
var zones = map[string]string{
	"UT": "+0000", "Z": "+0000", "WET": "+0000", "WEST": "+0100", "BST": "+0100", "CET": "+0100", "MEZ": "+0100", "MET": "+0100",
	"CEST": "+0200", "MESZ": "+0200", "MEST": "+0200", "EET": "+0200", "EEST": "+0300", "MSK": "+0300", "MSD": "+0400", "TRT": "+0300",
	"WAT": "+0100", "CAT": "+0200", "SAST": "+0200", "EAT": "+0300", "IDT": "+0300", "PKT": "+0500", "IST": "+0530", "NPT": "+0545",
	"ICT": "+0700", "WIB": "+0700", "HKT": "+0800", "SGT": "+0800", "MYT": "+0800", "PHT": "+0800", "JST": "+0900", "KST": "+0900",
	"AWST": "+0800", "ACST": "+0930", "ACDT": "+1030", "AEST": "+1000", "AEDT": "+1100", "NZST": "+1200", "NZDT": "+1300",
	"BRT": "-0300", "BRST": "-0200", "ART": "-0300", "NST": "-0330", "NDT": "-0230", "AST": "-0400", "ADT": "-0300",
	"EST": "-0500", "EDT": "-0400", "CST": "-0600", "CDT": "-0500", "MST": "-0700", "MDT": "-0600", "PST": "-0800", "PDT": "-0700",
	"AKST": "-0900", "AKDT": "-0800", "HST": "-1000",
}

var (
	// A zone's name follows the time, and may have the year after it.
	zoneName  = regexp.MustCompile(`(:\d\d(?:\s*[AaPp][Mm])?)\s+([A-Za-z]{1,4})(\s+\d{4})?$`)
	zoneShift = regexp.MustCompile(`\s*(?:GMT|UTC)([+-])(\d\d?):?(\d\d)?$`)
	// Wherever dates are written with dots, the day comes first.
	dotted = regexp.MustCompile(`^([0-3]?\d)\.(0?\d|1[0-2])\.(\d{4})`)
	// The day of the week says nothing more, and is often in another language.
	weekday = regexp.MustCompile(`^\pL+\.?,\s*`)
)

// Parse reads a date in any common layout. One without a zone is in UTC. It
// refuses one whose day and month could be swapped.
func Parse(written string) (time.Time, error) {
	for _, layout := range []string{time.RFC1123Z, time.RFC3339, "Mon, 02 Jan 2006 15:04:05 GMT"} {
		if t, err := time.Parse(layout, written); err == nil {
			return checked(t)
		}
	}
	plain := weekday.ReplaceAllString(strings.Join(strings.Fields(written), " "), "")
	if found := zoneName.FindStringSubmatch(plain); found != nil && zones[strings.ToUpper(found[2])] != "" {
		plain = strings.TrimSuffix(plain, found[0]) + found[1] + " " + zones[strings.ToUpper(found[2])] + found[3]
	} else if found := zoneShift.FindStringSubmatch(plain); found != nil {
		plain = fmt.Sprintf("%s %s%02s%02s", strings.TrimSuffix(plain, found[0]), found[1], found[2], found[3])
	}
	plain = dotted.ReplaceAllString(plain, "$3-$2-$1")
	t, err := dateparse.ParseStrict(plain)
	if errors.Is(err, dateparse.ErrAmbiguousMMDD) {
		monthFirst, monthErr := dateparse.ParseAny(plain, dateparse.PreferMonthFirst(true))
		dayFirst, dayErr := dateparse.ParseAny(plain, dateparse.PreferMonthFirst(false))
		switch {
		case monthErr != nil:
			t, err = dayFirst, dayErr
		case dayErr != nil || dayFirst.Equal(monthFirst):
			t, err = monthFirst, nil
		default:
			return t, fmt.Errorf("%q could be day first or month first; write it as 2026-01-31", written)
		}
	}
	if err != nil {
		return t, fmt.Errorf("%q is not a date; write it as 2026-01-31 or 2026-01-31T09:30:00Z", written)
	}
	return checked(t)
}

func checked(t time.Time) (time.Time, error) {
	if t = t.UTC(); t.Year() < 1000 || t.Year() > 9999 {
		return time.Time{}, fmt.Errorf("the year %d is out of range", t.Year())
	}
	return t, nil
}
