package services

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"example.com/orderflow/internal/opsapi"
)

func TestServicesNeedNamesOfTheirOwnAndURLs(t *testing.T) {
	services, err := Parse("a=http://one:1, b=https://two", "token")
	assert.NoError(t, err)
	assert.Len(t, services, 2)
	for _, list := range []string{"a=http://one,a=http://two", "a=http://one,b=two:80", "a=http://one,=http://two"} {
		_, err := Parse(list, "token")
		assert.ErrorContains(t, err, "entry 2", list)
	}
}

func TestQueueTakesWhatItsPatternsMatch(t *testing.T) {
	q := Queue{Bindings: []opsapi.Binding{{Exchange: "x", Pattern: "a.#.z"}, {Exchange: "y", Pattern: "*.b"}}}
	for key, want := range map[[2]string]bool{
		{"x", "a.z"}: true, {"x", "a.b.c.z"}: true, {"x", "a.b"}: false, {"y", "a.b"}: true, {"y", "b"}: false, {"y", "a.z"}: false,
	} {
		assert.Equal(t, want, q.Takes(key[0], key[1]), key)
	}
}

func TestSenderOfCommandsThatIsAwayIsAMissedProducer(t *testing.T) {
	s := &Survey{Exchanges: map[string]string{"checkout": "checkout"}, sendsTo: map[string][]string{"checkout": {"payment"}}}
	payment, stock := Stray("payment"), Stray("stock")
	payment.Exchanges, stock.Exchanges = []string{"payment"}, []string{"stock"}
	assert.False(t, s.MissedProducerOf(payment))
	s.Miss("checkout", assert.AnError)
	assert.Equal(t, []bool{true, false}, []bool{s.MissedProducerOf(payment), s.MissedProducerOf(stock)})
}
