// Package conformance holds the test suites that every engine and every memory
// resource must pass. Call [TestEngine], [TestResource] or [TestSyncResource]
// from a test of your own.
package conformance
