// Package integration holds the tests that need a server and its driver. It
// is a module of its own so that the library's users do not inherit the driver.
//
// The PostgreSQL tests work in schemas of their own, in the database that
// HARDY_TEST_POSTGRES_URL names, and are skipped without it.
package integration
