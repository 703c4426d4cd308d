/** Finds hashes, circles and stores by name. */
@NullMarked
package dev.hashring.core.plugin;

import org.jspecify.annotations.NullMarked;
