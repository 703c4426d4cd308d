/** The three kinds of plugin (hashes, circles and stores) and the values that they receive. */
@NullMarked
package dev.hashring.api;

import org.jspecify.annotations.NullMarked;
