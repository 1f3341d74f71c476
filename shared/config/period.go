package config

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var periodSyntax = regexp.MustCompile(`^(\d+)(|d|day.*|h|hour.*|m|min.*|s|sec.*|ms|msec.*|us|usec.*|ns|nsec.*)$`)

// Longer spellings come first, since "ms" starts like "m".
var periodUnits = []struct {
	start string
	unit  time.Duration
}{
	{"ms", time.Millisecond}, {"us", time.Microsecond}, {"ns", time.Nanosecond},
	{"d", 24 * time.Hour}, {"h", time.Hour}, {"m", time.Minute},
}

// ParsePeriod reads a length of time as Hive does: digits and a unit, with seconds as the default.
// A period too long for a Duration is the longest that there is.
func ParsePeriod(text string) (time.Duration, error) {
	found := periodSyntax.FindStringSubmatch(strings.ToLower(strings.TrimSpace(text)))
	if found == nil {
		return 0, fmt.Errorf("%q is not a period such as 30d, 12h or 5m (m is minutes; there are no weeks or months)", text)
	}
	unit := time.Second
	for _, u := range periodUnits {
		if strings.HasPrefix(found[2], u.start) {
			unit = u.unit
			break
		}
	}
	// The digits are checked, so the only error is a number out of range, for which ParseInt gives the largest.
	count, _ := strconv.ParseInt(found[1], 10, 64)
	return time.Duration(min(count, math.MaxInt64/int64(unit))) * unit, nil
}

// ParseBasis reads what a partition's age counts from: its newest object, which is the default, or its value.
func ParseBasis(text string) (byValue bool, err error) {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "", "modified":
		return false, nil
	case "value":
		return true, nil
	default:
		return false, fmt.Errorf("expected modified or value, not %q", text)
	}
}

// ParseInterval reads the time between two syncs, which is at least the minute between two ticks.
func ParseInterval(text string) (time.Duration, error) {
	interval, err := ParsePeriod(text)
	return max(interval, time.Minute), err
}
