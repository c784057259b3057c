package loop_test

import (
	"context"
	"fmt"
	"time"

	"example.com/orderflow/pkg/loop"
)

// A step is repeated at once while it finds more work, and otherwise after a rest.
func ExampleJob() {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	left := 3
	loop.Job{Name: "sweeping", Every: time.Hour, Step: func(context.Context) (more bool, err error) {
		left--
		fmt.Println(left, "left")
		if left == 0 {
			stop()
		}
		return left > 0, nil
	}}.Run(ctx)
	// Output:
	// 2 left
	// 1 left
	// 0 left
}
