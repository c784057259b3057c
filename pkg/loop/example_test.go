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

// A signal ends the rest early, so that new work does not wait for the next poll.
func ExampleSignal() {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	wake, steps := loop.NewSignal(), 0
	loop.Job{Name: "sending", Every: time.Hour, Wake: wake, Step: func(context.Context) (bool, error) {
		if steps++; steps == 2 {
			stop()
		}
		wake.Notify()
		return false, nil
	}}.Run(ctx)
	fmt.Println(steps)
	// Output: 2
}

// Several notices count as one.
func ExampleSignal_Take() {
	wake := loop.NewSignal()
	wake.Notify()
	wake.Notify()
	fmt.Println(wake.Take(), wake.Take())
	// Output: true false
}

// Work that has begun gets a little longer when a shutdown starts.
func ExampleLinger() {
	ctx, shutDown := context.WithCancel(context.Background())
	working, stop := loop.Linger(ctx, time.Minute)
	defer stop()
	shutDown()
	fmt.Println(loop.Sleep(ctx, time.Hour), loop.Sleep(working, time.Millisecond))
	// Output: false true
}
