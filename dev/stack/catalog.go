package stack

// Entry is one service of the system. Its admin port is 1000 above its port.
type Entry struct {
	Name string
	Port int
}

// Catalog lists the services. devctl new adds to it.
func Catalog() []Entry {
	return []Entry{
		{"order", 8080},
		{"notification", 8081},
		{"summary", 8082},
		{"ops", 8083},
	}
}

// FirstRequest is something to try once the system is up.
func (s *System) FirstRequest() string {
	const order = `{"customer":{"email":"ada@example.com"},"currency":"GBP","items":[{"sku":"85123A","quantity":6,"unit_amount":255}]}`
	return "curl " + s.Service("order").URL + "/orders -d '" + order + "'"
}
