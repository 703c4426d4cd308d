/** The {@code murmur3} hash. */
@NullMarked
package dev.hashring.hash.murmur3;

import org.jspecify.annotations.NullMarked;
