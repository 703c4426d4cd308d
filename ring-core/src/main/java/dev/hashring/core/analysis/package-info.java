/** Measures the balance of a ring, and the key movement that a change causes. */
@NullMarked
package dev.hashring.core.analysis;

import org.jspecify.annotations.NullMarked;
