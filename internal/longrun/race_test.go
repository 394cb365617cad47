//go:build race

package longrun_test

const race = true
