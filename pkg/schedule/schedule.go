// Package schedule reads cron schedules.
package schedule

import (
	"errors"
	"strings"

	"github.com/robfig/cron/v3"
)

// Parse reads five cron fields, or Quartz's six.
func Parse(text string) (cron.Schedule, error) {
	fields := strings.Fields(text)
	if len(fields) == 7 && fields[6] == "*" { // Quartz's year
		fields = fields[:6]
	}
	if len(fields) == 0 || strings.Contains(fields[0], "=") { // the library panics on a bare TZ=
		return nil, errors.New("write five cron fields, or Quartz's six")
	}
	if len(fields) == 6 {
		fields[5] = fromQuartzDays(fields[5])
	}
	parser := cron.NewParser(cron.SecondOptional | cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor)
	return parser.Parse(strings.Join(fields, " "))
}

// fromQuartzDays renumbers weekdays, which Quartz counts from 1 for Sunday.
func fromQuartzDays(field string) string {
	days := []byte(field)
	for i, c := range days {
		if '1' <= c && c <= '7' && (i == 0 || days[i-1] != '/') {
			days[i]--
		}
	}
	return string(days)
}
