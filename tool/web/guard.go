package web

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"time"
)

// dial connects to the very addresses that it has checked, so a name cannot
// resolve one way for the check and another for the connection. Every hop of
// a redirect comes through here.
func (f *fetcher) dial(ctx context.Context, network, address string) (net.Conn, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	addr, err := netip.ParseAddr(host)
	addrs := []netip.Addr{addr}
	if err != nil {
		if addrs, err = f.Resolve(ctx, "ip", host); err != nil {
			return nil, err
		}
	}
	if !f.AllowPrivate && slices.ContainsFunc(addrs, private) {
		return nil, fmt.Errorf("%s is a private or local address, and fetching those is not allowed", host)
	}

	err = errors.New(host + " has no address")
	for i, addr := range addrs {
		limit := f.Timeout
		if i < len(addrs)-1 {
			limit = min(limit, 3*time.Second) // leave time for the others
		}
		attempt, cancel := context.WithTimeout(ctx, limit)
		var conn net.Conn
		conn, err = f.Dial(attempt, network, net.JoinHostPort(addr.Unmap().String(), port))
		cancel()
		if err == nil {
			return conn, nil
		}
	}
	return nil, err
}

// Ranges that netip counts as global but that are not on the internet.
var reserved = []netip.Prefix{
	netip.MustParsePrefix("0.0.0.0/8"),
	netip.MustParsePrefix("100.64.0.0/10"),    // carrier NAT, and some clouds' metadata
	netip.MustParsePrefix("168.63.129.16/32"), // Azure's host
	netip.MustParsePrefix("192.0.0.0/24"),
	netip.MustParsePrefix("198.18.0.0/15"),
	netip.MustParsePrefix("240.0.0.0/4"),
	netip.MustParsePrefix("2001::/23"), // Teredo and other protocols
}

var (
	global6 = netip.MustParsePrefix("2000::/3")
	nat64   = netip.MustParsePrefix("64:ff9b::/96")
	sixTo4  = netip.MustParsePrefix("2002::/16")
)

// private reports whether a is anything but an address on the internet. An
// IPv6 address that carries an IPv4 one is judged by that.
func private(a netip.Addr) bool {
	a = a.Unmap().WithZone("")
	switch b := a.As16(); {
	case nat64.Contains(a):
		a = netip.AddrFrom4([4]byte(b[12:]))
	case sixTo4.Contains(a):
		a = netip.AddrFrom4([4]byte(b[2:6]))
	}
	return !a.IsGlobalUnicast() || a.IsPrivate() || a.Is6() && !global6.Contains(a) ||
		slices.ContainsFunc(reserved, func(p netip.Prefix) bool { return p.Contains(a) })
}
