/**
 * The threads and the clock of the core module. Code that schedules a task or runs tasks in
 * parallel takes a {@link Scheduler} or a {@link TaskRunner}, which tests replace with
 * deterministic ones.
 */
@NullMarked
package dev.hashring.core.concurrent;

import org.jspecify.annotations.NullMarked;
