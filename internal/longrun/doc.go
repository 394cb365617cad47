// Package longrun holds the tests of sessions that last thousands of steps,
// and the benchmark of what they cost. They span the Runner, the compactors,
// the wire clients, the file store and the archive.
package longrun
