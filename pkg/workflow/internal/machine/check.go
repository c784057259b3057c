package machine

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

// Check names every reason why the definition cannot work.
func (d *Definition) Check() error {
	var problems []string
	refuse := func(format string, args ...any) { problems = append(problems, fmt.Sprintf(format, args...)) }

	if !regexp.MustCompile(`^[a-z][a-z0-9_-]{0,63}$`).MatchString(d.Kind) {
		refuse("its kind must be up to 64 lower-case letters, digits, hyphens and underscores")
	}
	if len(d.Starts) == 0 {
		refuse("it has no StartOn")
	}
	if d.Version < 1 || d.Version > 1 && d.Upgrade == nil {
		refuse("its version must be from 1, and needs an upgrade function above that")
	}
	for _, rule := range d.AllRules() {
		if rule.Message == nil || rule.Message.Kind() != reflect.Struct || rule.Message.Name() == "" {
			return fmt.Errorf("workflow %s: the message type %v must be a named struct", d.Kind, rule.Message)
		}
	}

	d.checkRules("StartOn", d.Starts, refuse)
	d.checkRules("Always", d.Always, refuse)
	for _, route := range d.Routes {
		if name := (Rule{Message: route.Message}).Name(); d.TypeOf(name) == nil || d.StartsOn(name) {
			refuse("%s finds its workflow by an alias, so it needs a rule, and cannot start one", name)
		}
	}
	for _, offer := range d.Offers {
		if d.TypeOf(offer) == nil {
			refuse("it offers %s, which no state has a rule for", offer)
		}
	}
	reached, seen := d.reachable(), map[string]bool{}
	for _, state := range d.States {
		switch {
		case !regexp.MustCompile(`^[A-Za-z]\w{0,63}$`).MatchString(state.Name):
			refuse("the name of the state %q must be up to 64 letters, digits and underscores", state.Name)
		case seen[state.Name]:
			refuse("the state %s is defined twice", state.Name)
		case !reached[state.Name]:
			refuse("nothing reaches the state %s", state.Name)
		case !state.Final && !slices.ContainsFunc(d.RulesIn(state.Name), state.isLeftBy):
			refuse("nothing leaves the state %s, and it is not Final", state.Name)
		}
		seen[state.Name] = true
		d.checkRules("the state "+state.Name, state.Rules, refuse)
	}
	if problems != nil {
		return fmt.Errorf("workflow %s: %s", d.Kind, strings.Join(problems, "; "))
	}
	return nil
}

func (s State) isLeftBy(rule Rule) bool {
	return slices.ContainsFunc(rule.Targets, func(target string) bool { return target != s.Name })
}

func (d *Definition) checkRules(place string, rules []Rule, refuse func(string, ...any)) {
	seen := map[string]bool{}
	for _, rule := range rules {
		name := rule.Name()
		switch other := d.TypeOf(name); {
		case seen[name]:
			refuse("%s has two rules for %s", place, name)
		case other != rule.Message:
			refuse("the types %v and %v both have the name %s", other, rule.Message, name)
		case slices.Contains([]string{DeliverAgain, DropMessage, aliasShared, childNotStarted}, name):
			refuse("the name %s is reserved", name)
		case rule.Apply != nil && rule.DataType != d.DataType:
			refuse("the rule for %s in %s takes a Run of %v, not of %v", name, place, rule.DataType, d.DataType)
		}
		seen[name] = true
		for _, target := range rule.Targets {
			if _, known := d.state(target); !known {
				refuse("the rule for %s in %s goes to the unknown state %s", name, place, target)
			}
		}
	}
}

func (d *Definition) reachable() map[string]bool {
	reached := map[string]bool{}
	for rules := slices.Clone(d.Starts); len(rules) > 0; rules = rules[1:] {
		for _, target := range rules[0].Targets {
			if !reached[target] {
				reached[target] = true
				rules = append(rules, d.RulesIn(target)...)
			}
		}
	}
	return reached
}
