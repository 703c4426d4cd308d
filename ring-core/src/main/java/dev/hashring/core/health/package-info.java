/** Ejects failing servers and probes them for recovery, for routing, the cache and the store. */
@NullMarked
package dev.hashring.core.health;

import org.jspecify.annotations.NullMarked;
