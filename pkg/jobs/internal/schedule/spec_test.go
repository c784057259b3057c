package schedule_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/pkg/jobs/internal/schedule"
)

func TestDueTimes(t *testing.T) {
	const layout = "2006-01-02 15:04:05"
	for _, c := range []struct {
		name, spec, after string
		want              []string
	}{
		{"a skipped time runs when the clocks change", "CRON_TZ=Europe/London 30 1 * * *", "2027-03-27 00:00:00",
			[]string{"2027-03-27 01:30:00", "2027-03-28 01:00:00", "2027-03-29 00:30:00"}},
		{"a repeated time runs once", "CRON_TZ=Europe/London 30 1 * * *", "2027-10-30 00:00:00",
			[]string{"2027-10-30 00:30:00", "2027-10-31 00:30:00", "2027-11-01 01:30:00"}},
		{"also when asked during its repeat", "CRON_TZ=Europe/London 30 1 * * *", "2027-10-31 01:10:00", []string{"2027-11-01 01:30:00"}},
		{"several skipped times are one", "CRON_TZ=America/New_York */30 * * * *", "2027-03-14 06:00:00",
			[]string{"2027-03-14 06:30:00", "2027-03-14 07:00:00", "2027-03-14 07:30:00"}},
		{"a skipped midnight", "CRON_TZ=America/Santiago @daily", "2027-09-04 12:00:00", []string{"2027-09-05 04:00:00", "2027-09-06 03:00:00"}},
		{"a change of half an hour", "CRON_TZ=Australia/Lord_Howe 15 2 * * *", "2027-10-02 00:00:00", []string{"2027-10-02 15:30:00", "2027-10-03 15:15:00"}},
		{"a wildcard follows the clock back", "CRON_TZ=America/Los_Angeles */15 * * * *", "2027-11-07 08:40:00",
			[]string{"2027-11-07 08:45:00", "2027-11-07 09:00:00", "2027-11-07 09:15:00"}},
		{"and through the end of a leap year", "CRON_TZ=Europe/London @hourly", "2048-12-31 12:30:00", []string{"2048-12-31 13:00:00"}},
		{"Sunday is also the seventh day", "0 9 * * 6-7", "2027-01-01 00:00:00", []string{"2027-01-02 09:00:00", "2027-01-03 09:00:00", "2027-01-09 09:00:00"}},
		{"also by name", "0 9 * * SAT-SUN", "2027-01-02 10:00:00", []string{"2027-01-03 09:00:00", "2027-01-09 09:00:00"}},
		{"a day that begins with a star narrows the other", "0 16 */2 * SAT", "2027-05-01 17:00:00", []string{"2027-05-15 16:00:00", "2027-05-29 16:00:00"}},
		{"UTC by default", "  0 9  1 * * ", "2027-06-15 00:00:00", []string{"2027-07-01 09:00:00"}},
		{"a century without a leap day", "0 0 29 2 *", "2096-03-01 00:00:00", []string{"2104-02-29 00:00:00"}},
		{"intervals count from the epoch", "@every 2s", "2027-01-01 00:00:01", []string{"2027-01-01 00:00:02", "2027-01-01 00:00:04"}},
	} {
		spec, err := schedule.Parse(c.spec)
		require.NoError(t, err, c.name)
		due, _ := time.Parse(layout, c.after)
		for _, want := range c.want {
			due = spec.Next(due)
			assert.Equal(t, want, due.UTC().Format(layout), c.name)
		}
	}
}

func TestBadSpecsAreRefused(t *testing.T) {
	for _, spec := range []string{
		"", "* * * *", "61 * * * *", "0 0 30 2 *", "@every", "@every 0s", "@every soon", "@sometimes",
		"CRON_TZ=Mars/Olympus @daily", "CRON_TZ=Europe/London", "CRON_TZ= @daily", "TZ=UTC TZ=UTC",
	} {
		_, err := schedule.Parse(spec)
		assert.Error(t, err, spec)
	}
}
