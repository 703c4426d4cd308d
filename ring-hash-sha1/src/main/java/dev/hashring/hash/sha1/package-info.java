/** The {@code sha1} hash. */
@NullMarked
package dev.hashring.hash.sha1;

import org.jspecify.annotations.NullMarked;
