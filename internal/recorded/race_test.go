//go:build race

package recorded_test

// Decoding is one goroutine's work, which the race detector only slows.
const cuts, mutations = 5, 1
