/**
 * The topology record, which determines each key's owner: its format, and tracking the newest one.
 */
@NullMarked
package dev.hashring.core.store.topology;

import org.jspecify.annotations.NullMarked;
