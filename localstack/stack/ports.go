package stack

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"slices"
	"strconv"
)

const loopback = "127.0.0.1"

// The range lies below the one for outgoing connections, which could take a port before a slow server binds it.
const firstPort, portCount = 15000, 17000

func (s *Stack) address(service service) string {
	return loopbackAddress(s.ports[service.name()])
}

func loopbackAddress(port int) string {
	return net.JoinHostPort(loopback, strconv.Itoa(port))
}

// pickPorts gives every service a port, also those that may start later.
func (s *Stack) pickPorts() error {
	all := allServices()
	free, err := freePorts(len(all))
	if err != nil {
		return err
	}
	s.ports = map[string]int{}
	for i, service := range all {
		s.ports[service.name()] = free[i]
	}
	encoded, err := json.Marshal(s.ports)
	if err != nil {
		return err
	}
	return os.WriteFile(s.workDir("ports.json"), encoded, 0o644)
}

func (s *Stack) loadPorts() error {
	encoded, err := os.ReadFile(s.workDir("ports.json"))
	if err != nil {
		return err
	}
	return json.Unmarshal(encoded, &s.ports)
}

func freePorts(count int) ([]int, error) {
	var free []int
	for range portCount {
		if port := firstPort + rand.IntN(portCount); !slices.Contains(free, port) && checkFree(loopbackAddress(port)) == nil {
			free = append(free, port)
		}
		if len(free) == count {
			return free, nil
		}
	}
	return nil, errors.New("no free ports on " + loopback)
}

func checkFree(address string) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return fmt.Errorf("its port is taken: %w", err)
	}
	return listener.Close()
}

func dial(ctx context.Context, address string) error {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return err
	}
	return conn.Close()
}
