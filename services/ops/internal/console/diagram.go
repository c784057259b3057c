package console

import (
	"fmt"
	"slices"

	"example.com/orderflow/internal/adminapi"
)

// The states stand in a column. A move to a later one curves to their right, and a move back to their left.
const (
	stateWidth, stateHeight = 130, 30
	rowHeight               = 56
	// curveStep is how much further out a curve goes for each state that it passes.
	curveStep = 26
)

// stateDiagram is a workflow's states and moves, laid out for SVG.
type stateDiagram struct {
	Width, Height int
	Boxes         []stateBox
	Arrows        []moveArrow
}

type stateBox struct {
	Name                string
	X, Y, Width, Height int
	MidX, MidY          int
	IsPresent           bool
}

type moveArrow struct {
	adminapi.WorkflowMove
	Path string
	// Number is written at X and Y, and leads to its line of the legend.
	Number, X, Y int
	// IsOpen means that it leads out of the present state.
	IsOpen bool
}

func draw(w adminapi.WorkflowDetail) stateDiagram {
	rows := append([]string{""}, w.States...)
	margin := curveStep * len(rows)
	d := stateDiagram{Width: stateWidth + 2*margin, Height: rowHeight*(len(rows)-1) + stateHeight + 2}
	middle := func(row int) int { return 1 + row*rowHeight + stateHeight/2 }
	for row, name := range rows {
		d.Boxes = append(d.Boxes, stateBox{
			Name: name, X: margin, Y: 1 + row*rowHeight, Width: stateWidth, Height: stateHeight,
			MidX: d.Width / 2, MidY: middle(row), IsPresent: name == w.State,
		})
	}
	for i, move := range w.Moves {
		from, to := slices.Index(rows, move.From), slices.Index(rows, move.To)
		edge := margin
		if to > from {
			edge += stateWidth
		}
		bulge := curveStep * (to - from) * 5 / 4
		arrow := moveArrow{WorkflowMove: move, Number: i + 1, X: edge + bulge*3/4, Y: (middle(from) + middle(to)) / 2, IsOpen: move.From == w.State}
		arrow.Path = fmt.Sprintf("M%d %d C%d %[2]d %[3]d %d %[1]d %[4]d", edge, middle(from), edge+bulge, middle(to))
		switch to {
		case from:
			arrow.Path, arrow.X = fmt.Sprintf("M%d %d c-30 -12 -30 28 0 16", edge, middle(from)-8), edge-22
		case from + 1:
			arrow.Path, arrow.X = fmt.Sprintf("M%d %d V%d", d.Width/2, middle(from)+stateHeight/2, middle(to)-stateHeight/2), d.Width/2+14
		}
		d.Arrows = append(d.Arrows, arrow)
	}
	return d
}
