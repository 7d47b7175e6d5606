package pages

import (
	"fmt"
	"regexp"
	"strings"
	"time"
)

// schedule is a digest's cron line as the editor offers it.
type schedule struct {
	// Every is empty for at once, or hour, day, weekday, week or cron.
	Every string
	// At is a time such as 08:00, and Day a weekday such as Monday.
	At, Day string
	Cron    string
}

var weekdays = []string{"Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"}

// Weekdays lists the choices for Day.
func (schedule) Weekdays() []string { return weekdays }

const hourly = "0 * * * *"

func cronDay(weekday string) string { return strings.ToUpper(fmt.Sprintf("%.3s", weekday)) }

var timeAndDays = regexp.MustCompile(`^(\d\d?) (\d\d?) \* \* (\S+)$`)

func scheduleOf(cron string) schedule {
	s := schedule{Every: "cron", At: "08:00", Day: weekdays[0], Cron: cron}
	found := timeAndDays.FindStringSubmatch(cron)
	switch {
	case cron == "":
		s.Every = ""
	case cron == hourly:
		s.Every = "hour"
	case found == nil:
	case found[3] == "*":
		s.Every = "day"
	case found[3] == "MON-FRI":
		s.Every = "weekday"
	default:
		for _, day := range weekdays {
			if found[3] == cronDay(day) {
				s.Every, s.Day = "week", day
			}
		}
	}
	if found != nil {
		s.At = fmt.Sprintf("%02s:%02s", found[2], found[1])
	}
	return s
}

// cron leaves it to the API to refuse a line that makes no sense.
func (s schedule) cron() string {
	start := s.At
	if at, err := time.Parse("15:04", s.At); err == nil {
		start = fmt.Sprint(at.Minute(), " ", at.Hour())
	}
	return map[string]string{
		"hour": hourly, "day": start + " * * *", "weekday": start + " * * MON-FRI", "week": start + " * * " + cronDay(s.Day), "cron": s.Cron,
	}[s.Every]
}

func (s schedule) String() string {
	return map[string]string{
		"": "As it happens", "hour": "Every hour", "day": "Every day at " + s.At, "weekday": "Weekdays at " + s.At,
		"week": s.Day + "s at " + s.At, "cron": "On the schedule " + s.Cron,
	}[s.Every]
}
