package attention

import (
	"context"
	"fmt"
	"slices"
	"time"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/endpoint"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/services/ops/internal/services"
)

const (
	// latePatience is how long a due job or a schedule may wait in a healthy system.
	latePatience  = time.Minute
	listedReviews = 10
)

// reviews gives the oldest a line each, since each says something of its own, such as an amount.
func reviews(ctx context.Context, service *services.Service) (found []opsapi.Concern, err error) {
	page, err := service.ListWorkflows(ctx, adminapi.WorkflowFilter{Review: true, Page: endpoint.Page{Limit: web.MaxLimit}})
	slices.SortFunc(page.Items, func(a, b adminapi.Workflow) int { return a.UpdatedAt.Compare(b.UpdatedAt) })
	for _, w := range page.Items[:min(len(page.Items), listedReviews)] {
		found = append(found, opsapi.Concern{
			Kind: review, Service: service.Name, Count: 1, Since: w.UpdatedAt, Link: link("/workflows/show", "kind", w.Kind, "id", w.ID),
			What:   fmt.Sprintf("The %s %s needs review: %s", w.Kind, w.ID, quote(w.Review)),
			Advice: fmt.Sprintf("Its page says what each of its actions does and when to take it, and so does: orderctl workflows show %s %s", w.Kind, w.ID),
		})
	}
	if more := len(page.Items) - listedReviews; more > 0 {
		what := fmt.Sprintf("%s in review in %s too.", count(more, "more workflow"), service.Name)
		if page.NextCursor != nil {
			what = "At least " + what
		}
		found = append(found, opsapi.Concern{
			Kind: review, Service: service.Name, Count: int64(more), Since: page.Items[listedReviews].UpdatedAt, Link: "/workflows?review=true",
			What: what, Advice: "orderctl workflows list --review lists them all.",
		})
	}
	return found, err
}

// unstarted leaves out those that have waited long enough to be in review.
func unstarted(ctx context.Context, service *services.Service, now time.Time) (found []opsapi.Concern, err error) {
	page, err := service.ListWorkflows(ctx, adminapi.WorkflowFilter{Unstarted: true, Page: endpoint.Page{Limit: web.MaxLimit}})
	late := slices.DeleteFunc(page.Items, func(w adminapi.Workflow) bool { return w.Review != "" || now.Sub(w.CreatedAt) < latePatience })
	if len(late) == 0 {
		return nil, err
	}
	return []opsapi.Concern{{
		Kind: gap, Service: service.Name, Count: int64(len(late)), Since: late[len(late)-1].CreatedAt, Link: "/workflows?unstarted=true",
		What:   fmt.Sprintf("In %s, %s waiting for a start that has not come.", service.Name, count(len(late), "workflow")),
		Advice: "Trace each, and replay or re-send what starts it. After an hour it goes to review, where its messages can be dropped.",
	}}, err
}

func jobs(status opsapi.Status) (found []opsapi.Concern) {
	for _, s := range status.Jobs {
		for _, k := range s.Kinds {
			found = append(found, kind(s, k, status.At)...)
		}
		for _, group := range s.PauseGroups() {
			found = append(found, pause(group))
		}
		for _, schedule := range s.Schedules {
			if late := seconds(schedule.LateSeconds); late > latePatience {
				found = append(found, opsapi.Concern{
					Kind: scheduleOverdue, Service: s.Service, Count: max(schedule.Waiting, 1), Since: status.At.Add(-late), Link: "/jobs#schedules",
					What:   fmt.Sprintf("The schedule %s of %s is overdue.", schedule.Name, s.Service),
					Advice: "An earlier job of the schedule has not ended: let it finish, or cancel it. If there is none, the service's log has the cause.",
				})
			}
		}
	}
	return found
}

func kind(s opsapi.Jobs, k adminapi.JobKind, now time.Time) (found []opsapi.Concern) {
	noun := k.Kind + " job"
	if t := k.Stuck; t != nil {
		found = append(found, opsapi.Concern{
			Kind: parkedJobs, Service: s.Service, Count: t.Jobs, Since: t.Since, Link: link("/stuck", "service", s.Service, "kind", k.Kind),
			What:   fmt.Sprintf("%s parked or put off in %s: %s", count(t.Jobs, noun), s.Service, quote(t.Error)),
			Advice: "Remove the cause and retry them, or discard them: orderctl stuck --kind " + k.Kind,
		})
	}
	if t := k.Failing; t != nil {
		found = append(found, opsapi.Concern{
			Kind: failingJobs, Service: s.Service, Count: t.Jobs, Since: t.Since, Link: link("/jobs", "service", s.Service, "kind", k.Kind),
			What:   fmt.Sprintf("%s failing again and again in %s: %s", count(t.Jobs, noun), s.Service, quote(t.Error)),
			Advice: "Fix the cause and run them now. Pause their kind meanwhile, to save their attempts.",
		})
	}
	late := opsapi.Concern{
		Kind: lateJobs, Service: s.Service, Count: k.Due, Since: now.Add(-seconds(k.OldestDueSeconds)), Link: link("/jobs", "service", s.Service, "kind", k.Kind),
		What:   fmt.Sprintf("%s due in %s, and the backlog is not draining.", count(k.Due, noun), s.Service),
		Advice: "Raise the kind's Workers, or add a replica.",
	}
	if !k.Known {
		late.What = fmt.Sprintf("%s due in %s, and no replica knows that kind.", count(k.Due, noun), s.Service)
		late.Advice = "Release a version that handles it, or cancel them."
	}
	if k.Due > 0 && (!k.Known || seconds(k.OldestDueSeconds) > latePatience) {
		found = append(found, late)
	}
	return found
}

func pause(g opsapi.PauseGroup) opsapi.Concern {
	g.Reason = quote(g.Reason)
	c := opsapi.Concern{
		Kind: paused, Service: g.Service, Count: max(g.Jobs, 1), Since: g.Since, Link: link("/jobs", "service", g.Service, "state", adminapi.JobPaused),
		What: g.Text(), Advice: "Resume them once the cause is gone: orderctl jobs resume " + g.Kind,
	}
	switch {
	case g.IsOutage():
		c.Advice = "Their jobs resume by themselves once they answer. If they never will, correct the settings for them."
		for _, kind := range g.Kinds[:min(len(g.Kinds), 1)] {
			c.Advice += fmt.Sprintf(" To stop trying only these: orderctl jobs pause %s --group %s", kind, g.ID)
		}
	case len(g.Destinations) > 1:
		c.Advice += " --group " + g.ID
	case g.Destination != "":
		c.Advice += " --destination " + g.Destination
	}
	return c
}
