/** Short programs. Run one with {@code ring-examples/run NAME}. */
@NullMarked
package dev.hashring.examples;

import org.jspecify.annotations.NullMarked;
