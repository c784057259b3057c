package console

import (
	"fmt"
	"net/http"
	"strings"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/services/ops/internal/httpapi"
)

type workflowsPage struct {
	opsapi.WorkflowList
	Filter opsapi.WorkflowFilter
}

func (c console) workflows(r *http.Request) (workflowsPage, error) {
	list, err := c.ListWorkflows(r)
	return workflowsPage{list, httpapi.WorkflowFilter(r)}, err
}

func (c console) actOnWorkflow(r *http.Request) (result, error) {
	act := adminapi.WorkflowAct{Kind: r.FormValue("kind"), ID: r.FormValue("id"), Action: r.FormValue("action"), Fields: map[string]string{}}
	for name := range r.PostForm {
		if field, isField := strings.CutPrefix(name, "field."); isField {
			act.Fields[field] = r.PostFormValue(name)
		}
	}
	after, err := c.Workflows.Act(r.Context(), actor(r), act)
	said := []string{fmt.Sprintf("The action %s is taken, and the %s is %s.", act.Action, after.Kind, after.State)}
	if after.Review != "" {
		said = append(said, "It is in review: "+after.Review)
	}
	return result{Said: said}, err
}
