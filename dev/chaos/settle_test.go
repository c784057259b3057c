package chaos

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestWorkThatIsStillOnItsWayIsNeverCalledLost(t *testing.T) {
	now := time.Now()
	wait := settling{fewest: math.MaxInt32}
	for missing := 257; missing > 247; missing-- {
		now = now.Add(settleLimit / 2)
		over, _ := wait.isOver(now, missing, false)
		assert.False(t, over)
	}
	over, err := wait.isOver(now.Add(settleLimit), 248, false)
	assert.True(t, over)
	assert.ErrorContains(t, err, "may still be on their way")
	over, err = wait.isOver(now.Add(settleLimit), 248, true)
	assert.True(t, over && err == nil, "only a quiet system has lost them")
}
