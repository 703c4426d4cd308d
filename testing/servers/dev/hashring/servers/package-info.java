/** Temporary servers on loopback, for examples, tests and benchmarks. */
package dev.hashring.servers;
