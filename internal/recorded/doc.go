// Package recorded tests the wire clients on responses recorded from real
// providers. The recordings are other projects' data and live outside the
// module, in ../shared/testdata/recorded; the tests skip where they are absent.
package recorded
