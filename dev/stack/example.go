package stack

import (
	"fmt"
)

// Provider is the checkout example's stand-in for a card processor. It has no database and no admin port.
const Provider = "provider"

// Example lists the programs that an example adds to the catalog. An empty name adds none.
func Example(name string) ([]Entry, error) {
	switch name {
	case "":
		return nil, nil
	case "checkout":
		return []Entry{{"checkout", 8084}, {"inventory", 8085}, {"payment", 8086}, {Provider, 8087}}, nil
	}
	return nil, fmt.Errorf("there is no example %q; the one example is checkout", name)
}

// exampleEnv points a replica of the checkout example at those that it calls. The user's own settings come later.
func (s *System) exampleEnv(name string, index int) []string {
	switch name {
	case "checkout":
		return []string{"ORDER_URL=" + s.Replica("order", index).URL}
	case "payment":
		return []string{"PROVIDER_URL=" + s.Service(Provider).URL}
	}
	return nil
}
