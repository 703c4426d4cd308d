/** Routing: maps a key to the members that serve it. */
@NullMarked
package dev.hashring.core;

import org.jspecify.annotations.NullMarked;
