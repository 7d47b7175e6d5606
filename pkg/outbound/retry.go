package outbound

import (
	"net/http"
	"strconv"
	"strings"
	"time"
)

// RetryAfter returns how long an answer asks to be left alone, or zero.
func RetryAfter(header http.Header) time.Duration {
	value := header.Get("Retry-After")
	if date, err := http.ParseTime(value); err == nil {
		return max(time.Until(date), 0)
	}
	seconds, _ := strconv.ParseUint(strings.Trim(value, `" `), 10, 32) // zero if malformed, the most if too large
	return time.Duration(seconds) * time.Second
}
