// Package dashboard tests the analyzer's dashboard in headless Chromium, and is
// skipped unless HARDY_TEST_CHROMIUM names one or it is on the PATH. If
// HARDY_TEST_SCREENSHOTS names a folder, a picture of each page is left there.
package dashboard
