// Command openapi writes the schemas at the end of api/ops.yaml and api/admin.yaml, from the Go types that both the servers and
// their clients use. Run it from the top of the repository.
package main

import (
	"bytes"
	"cmp"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v3"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/pkg/web"
)

const marker = "    # make generate writes the rest, from the Go types in internal/opsapi and internal/adminapi.\n"

// document lists the types that a file's routes refer to. renamed has those whose schemas are not named as in Go.
type document struct {
	file    string
	types   []any
	renamed map[string]any
}

func documents() []document {
	return []document{{
		file: "api/ops.yaml",
		types: []any{
			opsapi.Attention{}, opsapi.Status{}, opsapi.Trace{}, opsapi.Event{}, opsapi.Operation{}, opsapi.Why{},
			opsapi.LetterDetail{}, opsapi.GroupList{}, opsapi.Selection{}, opsapi.StuckList{}, opsapi.StuckSelection{},
			opsapi.Reconcile{}, opsapi.Reconciled{}, opsapi.Resend{}, opsapi.Resent{}, opsapi.RestoreList{}, opsapi.Decision{},
			opsapi.HeldList{}, opsapi.Skip{}, opsapi.UnclaimedList{}, opsapi.Remove{}, opsapi.Erase{}, opsapi.Erased{},
			opsapi.JobList{}, opsapi.ScheduleList{}, opsapi.JobSelection{}, opsapi.KindSelection{},
			opsapi.WorkflowList{}, adminapi.WorkflowDetail{},
		},
		renamed: map[string]any{
			"LetterPage": opsapi.LetterList{}, "AuditEntryPage": web.Page[opsapi.AuditEntry]{}, "OperationList": web.Page[opsapi.Operation]{},
			"WorkflowAct": opsapi.Act{}, "Stop": opsapi.Problem{}, "ScheduleOfService": adminapi.Schedule{},
		},
	}, {
		file: "api/admin.yaml",
		types: []any{
			adminapi.Status{}, adminapi.InboxSearch{}, adminapi.InboxRow{}, adminapi.Discards{}, adminapi.Resend{}, adminapi.Resent{},
			adminapi.MoveBookmark{}, adminapi.Bookmark{}, adminapi.MessageIDs{}, adminapi.Keep{}, adminapi.SendState{}, adminapi.StateSent{},
			adminapi.Skip{}, adminapi.Subject{}, adminapi.Holdings{}, adminapi.Erase{}, adminapi.Erased{},
			adminapi.Headline{}, adminapi.CollectAudit{}, adminapi.AuditEntry{},
			adminapi.JobsStatus{}, adminapi.IDs{}, adminapi.JobFilter{}, adminapi.JobList{},
			adminapi.IDs{}, adminapi.WorkflowDetail{}, adminapi.WorkflowAct{}, adminapi.WorkflowCount{},
		},
		renamed: map[string]any{
			"OutboxRows": []adminapi.OutboxRow{}, "HeldPage": web.Page[adminapi.Held]{}, "JobPage": web.Page[adminapi.Job]{},
			"WorkflowList": web.Page[adminapi.Workflow]{}, "Outbox": adminapi.OutboxStatus{},
		},
	}}
}

func main() {
	for _, d := range documents() {
		content, err := d.render(".")
		if err == nil {
			err = os.WriteFile(d.file, content, 0o644)
		}
		if err != nil {
			log.Fatalf("%s: %v", d.file, err)
		}
	}
}

// render returns the file as it should be.
func (d document) render(root string) ([]byte, error) {
	old, err := os.ReadFile(filepath.Join(root, d.file))
	if err != nil {
		return nil, err
	}
	byHand, _, found := bytes.Cut(old, []byte(marker))
	if !found {
		return nil, fmt.Errorf("it lacks the line %q", marker)
	}
	comments, err := readComments(filepath.Join(root, "internal/opsapi"), filepath.Join(root, "internal/adminapi"))
	if err != nil {
		return nil, err
	}
	schemas, err := d.schemas(comments)
	if err != nil {
		return nil, err
	}
	var tree yaml.Node
	if err := tree.Encode(schemas); err != nil {
		return nil, err
	}
	flatten(&tree, 0)
	var encoded strings.Builder
	encoder := yaml.NewEncoder(&encoded)
	encoder.SetIndent(2)
	if err := cmp.Or(encoder.Encode(&tree), encoder.Close()); err != nil {
		return nil, err
	}
	content := append(byHand, marker...)
	for line := range strings.Lines(encoded.String()) {
		content = append(content, "    "+line...)
	}
	return content, nil
}

// flatten puts each property, and each list, on one line.
func flatten(node *yaml.Node, depth int) {
	const propertyDepth = 3
	if node.Kind == yaml.SequenceNode || node.Kind == yaml.MappingNode && depth == propertyDepth {
		node.Style = yaml.FlowStyle
	}
	for _, child := range node.Content {
		flatten(child, depth+1)
	}
}
