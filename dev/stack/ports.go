package stack

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"strconv"
	"time"
)

const (
	// Below the range that kernels give to outgoing connections, one of which could otherwise take a port
	// while its server is being restarted.
	lowestPort, highestPort = 20000, 32000

	probeTimeout = 3 * time.Second
)

// Ports hands out loopback ports and keeps them reserved. The reservation is a UDP socket of the same
// number, which other processes running this code see, and which is no obstacle to a TCP server.
type Ports struct {
	held []net.PacketConn
	// file records given, the ports in the order that they were handed out. earlier is what it held before.
	file           string
	given, earlier []int
}

// Remember has Next hand out the ports that Save last wrote to the file, in the same order, where they are still free.
func (p *Ports) Remember(file string) {
	p.file = file
	saved, _ := os.ReadFile(file) // there is none on the first run
	_ = json.Unmarshal(saved, &p.earlier)
}

// Save records the ports that have been handed out.
func (p *Ports) Save() error {
	saved, _ := json.Marshal(p.given)
	return os.WriteFile(p.file, saved, 0o644)
}

// Next returns a free port.
func (p *Ports) Next() (port int) {
	if len(p.given) < len(p.earlier) {
		port = p.earlier[len(p.given)]
	}
	for port == 0 || !p.reserve(port) {
		port = lowestPort + rand.N(highestPort-lowestPort)
	}
	p.given = append(p.given, port)
	return port
}

func (p *Ports) reserve(port int) bool {
	hold, err := net.ListenPacket("udp", Addr(port))
	if err != nil {
		return false
	}
	p.held = append(p.held, hold)
	return PortFree(port)
}

// Release ends the reservations.
func (p *Ports) Release() {
	for _, hold := range p.held {
		_ = hold.Close()
	}
}

// Addr is a port's loopback address.
func Addr(port int) string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(port)) }

// PortFree reports whether a server could listen on the port.
func PortFree(port int) bool {
	listener, err := net.Listen("tcp", Addr(port))
	return err == nil && listener.Close() == nil
}

func listening(port int) func(context.Context) error {
	return func(ctx context.Context) error {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", Addr(port))
		if err != nil {
			return err
		}
		return conn.Close()
	}
}

func answering(url string) func(context.Context) error {
	return func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, probeTimeout)
		defer cancel()
		return Call(ctx, http.MethodGet, url, nil)
	}
}

// Call makes a request without a body, and decodes a JSON answer into into unless that is nil.
func Call(ctx context.Context, method, url string, into any) error {
	request, err := http.NewRequestWithContext(ctx, method, url, nil)
	if err != nil {
		return err
	}
	// RabbitMQ closes idle connections after a few seconds, and Go does not repeat a PUT that meets one closing.
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("%s %s: %s: %s", method, request.URL.Path, response.Status, body)
	}
	if err != nil || into == nil {
		return err
	}
	return json.Unmarshal(body, into)
}
