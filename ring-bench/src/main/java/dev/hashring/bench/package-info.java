/** Benchmarks and soak tests of Ring and comparable libraries. */
@NullMarked
package dev.hashring.bench;

import org.jspecify.annotations.NullMarked;
