package testkit_test

import (
	"encoding/json"
	"fmt"

	"example.com/orderflow/dev/testkit"
)

type parcel struct{ ID string }

type Tree struct{ Next *Tree }

func ExampleSample() {
	type scanned struct {
		parcel
		*Tree
		Weights []float64
		Raw     json.RawMessage
	}
	event := testkit.Sample[scanned]()
	fmt.Println(event.ID, event.Weights, event.Next != nil, event.Raw == nil)
	// Output: a [1] true true
}
