//go:build !race

package recorded_test

// How many ways each recording is spoiled.
const cuts, mutations = 97, 10
