package dev.hashring.core.concurrent;

import java.util.concurrent.ThreadFactory;

/** Creates daemon threads that do not inherit the creating thread's thread-locals. */
record DaemonThreadFactory(String threadName) implements ThreadFactory {
  @Override
  public Thread newThread(Runnable task) {
    Thread thread = new Thread(null, task, threadName, 0, /* inheritThreadLocals= */ false);
    thread.setDaemon(true);
    return thread;
  }
}
