/** A store's node clients: opening and closing nodes, and failing fast while one is down. */
@NullMarked
package dev.hashring.core.store.client;

import org.jspecify.annotations.NullMarked;
