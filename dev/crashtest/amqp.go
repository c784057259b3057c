package crashtest

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"net"
	"slices"
	"sync"
)

// AMQP's methods, as a class and a number.
const (
	queueDeclare = 50<<16 | 10
	basicConsume = 60<<16 | 20
	basicPublish = 60<<16 | 40
	basicDeliver = 60<<16 | 60
	basicAck     = 60<<16 | 80
	basicReject  = 60<<16 | 90
	basicNack    = 60<<16 | 120
)

// method is a method frame, with the frames of any message that it carries.
type method struct {
	bytes   []byte
	channel uint16
	id      uint32
	// fields is what has not been read yet of its arguments.
	fields *bytes.Buffer
}

func readMethod(r io.Reader) (m method, err error) {
	const header, methodFrame, bodyFrame = 7, 1, 3
	read := func() (frame []byte) {
		if err == nil {
			frame, err = readFramed(r, header, func(h []byte) uint32 { return binary.BigEndian.Uint32(h[3:]) + 1 })
			m.bytes = append(m.bytes, frame...)
		}
		return frame
	}
	frame := read()
	if err != nil || frame[0] != methodFrame {
		return m, err
	}
	m.channel, m.id, m.fields = binary.BigEndian.Uint16(frame[1:]), binary.BigEndian.Uint32(frame[header:]), bytes.NewBuffer(frame[header+4:])
	if m.id != basicPublish && m.id != basicDeliver {
		return m, nil
	}
	if frame = read(); err != nil {
		return m, err
	}
	for left := binary.BigEndian.Uint64(frame[header+4:]); left > 0 && err == nil; {
		if frame = read(); err == nil && frame[0] == bodyFrame {
			left -= uint64(len(frame) - header - 1)
		}
	}
	return m, err
}

func (m method) text() string   { return string(m.fields.Next(int(m.fields.Next(1)[0]))) }
func (m method) number() uint64 { return binary.BigEndian.Uint64(m.fields.Next(8)) }
func (m method) flag() bool     { return m.fields.Next(1)[0]&1 == 1 }

// unanswered is a publish that awaits its confirm, or a delivery that awaits its ack.
type unanswered struct {
	channel uint16
	tag     uint64
	key     string
}

// brokerLink follows one connection.
type brokerLink struct {
	*link
	published map[uint16]uint64

	mu                    sync.Mutex
	publishes, deliveries []unanswered
}

func speakAMQP(l *link) (fromClient, fromServer func(*bufio.Reader) error) {
	b := &brokerLink{link: l, published: map[uint16]uint64{}}
	return b.fromClient, b.fromServer
}

func (b *brokerLink) fromClient(r *bufio.Reader) error {
	_, err := io.CopyN(b.upstream, r, int64(len("AMQP\x00\x00\x09\x01")))
	for err == nil {
		var m method
		if m, err = readMethod(r); err != nil {
			break
		}
		switch m.id {
		case basicPublish:
			m.fields.Next(2)
			_, key := m.text(), m.text()
			b.published[m.channel]++
			b.expect(&b.publishes, unanswered{m.channel, b.published[m.channel], key})
			f, _ := b.see(part{name: "publish of " + key, told: "publishes " + key})
			err = b.exchange(b.upstream, m.bytes, longestAnswer, f)
		case basicAck, basicReject, basicNack:
			err = b.answer(&b.deliveries, m, "ack of ", b.upstream)
		case queueDeclare, basicConsume:
			m.fields.Next(2)
			queue := m.text()
			b.tape.locked(func() { b.tape.queues[queue] = b.tape.queues[queue] || m.id == basicConsume })
			fallthrough
		default:
			err = b.forward(b.upstream, m.bytes, false)
		}
	}
	return err
}

func (b *brokerLink) fromServer(r *bufio.Reader) (err error) {
	for err == nil {
		var m method
		if m, err = readMethod(r); err != nil {
			break
		}
		switch m.id {
		case basicDeliver:
			_, tag, again, _, key := m.text(), m.number(), m.flag(), m.text(), m.text()
			b.expect(&b.deliveries, unanswered{m.channel, tag, key})
			f, _ := b.see(part{name: "delivery of " + key, told: "receives " + key + map[bool]string{true: " again"}[again], opens: true})
			err = b.exchange(b.client, m.bytes, longestAnswer, f)
		case basicAck, basicNack:
			err = b.answer(&b.publishes, m, "confirm of ", b.client)
		default:
			err = b.forward(b.client, m.bytes, false)
		}
	}
	return err
}

func (b *brokerLink) expect(list *[]unanswered, u unanswered) {
	b.mu.Lock()
	defer b.mu.Unlock()
	*list = append(*list, u)
	b.tape.hold(b.id, true)
}

// answer passes on a confirm or an ack, which may be for several messages.
func (b *brokerLink) answer(list *[]unanswered, m method, what string, to net.Conn) error {
	tag, andEarlier := m.number(), m.flag() && m.id != basicReject
	var parts []part
	b.mu.Lock()
	*list = slices.DeleteFunc(*list, func(u unanswered) bool {
		isAnswered := u.channel == m.channel && (u.tag == tag || andEarlier && u.tag < tag)
		if isAnswered {
			parts = append(parts, part{name: what + u.key})
		}
		return isAnswered
	})
	f, _ := b.see(parts...)
	b.tape.hold(b.id, len(b.publishes)+len(b.deliveries) > 0)
	b.mu.Unlock()
	if f == nil {
		return b.forward(to, m.bytes, true)
	}
	return b.exchange(to, m.bytes, landing, f)
}
