package storetest

import (
	"io"
	"math/rand/v2"
	"net"
	"strconv"
	"strings"
	"sync"
)

// Relay stands between a server and its clients, and can drop a connection in
// place of an answer. The client then cannot know whether its statement took
// effect: the moment of a restart that is the hardest to hit by restarting.
type Relay struct {
	URL string

	mu      sync.Mutex
	rng     *rand.Rand
	chance  float64
	dropped int
}

// Relay returns one that drops nothing yet, and lasts as long as the test.
func (s *Server) Relay(seed uint64) *Relay {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	s.must(err)
	s.t.Cleanup(func() { s.must(listener.Close()) })
	address := net.JoinHostPort("127.0.0.1", strconv.Itoa(s.port))
	r := &Relay{URL: strings.Replace(s.URL, address, listener.Addr().String(), 1), rng: rand.New(rand.NewPCG(seed, 1))}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go r.connect(client, address)
		}
	}()
	return r
}

// Drop sets the chance that an answer is dropped, and returns how many have been.
func (r *Relay) Drop(chance float64) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.chance = chance
	return r.dropped
}

func (r *Relay) drops() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.rng.Float64() >= r.chance {
		return false
	}
	r.dropped++
	return true
}

func (r *Relay) connect(client net.Conn, address string) {
	defer client.Close()
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	defer server.Close()
	go func() {
		defer server.Close()
		_, _ = io.Copy(server, client) // until either side hangs up
	}()
	answer := make([]byte, 1<<20)
	for {
		n, err := server.Read(answer)
		if err != nil || r.drops() {
			return
		}
		if _, err := client.Write(answer[:n]); err != nil {
			return
		}
	}
}
