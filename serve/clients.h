#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <functional>
#include <list>
#include <mutex>
#include <thread>

// Who has a connection, and who holds memory. Where either runs short, the client that makes the
// worst use of it gives way, so that one client cannot keep out the rest.
namespace coverset::serve {

class Clients;

/// One connection. Only its own thread calls it.
class Client {
 public:
  Client(Clients& all, int socket) : all_(all), socket_(socket) {}

  int socket() const { return socket_; }
  /// Forgets the last request, and its memory.
  void await_request();
  /// Of bytes that it sent or took.
  void note_progress(std::size_t bytes);
  /// Throws a Refusal if memory is short and no other request holds more.
  void hold_body(std::size_t bytes);
  /// From now on the server keeps the client waiting, so the connection stays.
  void await_turn();
  /// From now on its memory stays too.
  void start_work();
  void start_reply(std::size_t bytes);

  /// Throws a Refusal if its memory was needed for others.
  void check_room() const;
  /// Also if the client has closed its connection.
  void check_wanted() const;

 private:
  friend Clients;
  using Clock = std::chrono::steady_clock;
  enum class Stage { sending, queued, served, receiving, dismissed, gone };

  void enter(Stage stage);
  bool hold(std::size_t bytes);

  Clients& all_;
  int socket_;
  /// It falls behind the clock while the client is idle, or slower than the least pace.
  std::atomic<Clock::time_point> kept_pace_until_ = Clock::now();
  std::atomic<bool> crowded_out_ = false;
  // Guarded by the mutex of `all_`.
  Stage stage_ = Stage::sending;
  std::size_t held_ = 0;
  std::jthread thread_;
};

class Clients {
 public:
  /// Waits for every conversation to end.
  ~Clients();

  /// Has `converse` run on a thread of its own, and then closes the socket.
  void add(int socket, const std::function<void(Client&)>& converse);
  /// Ends the connection that is furthest behind, of those that the server waits for.
  void dismiss_one();

 private:
  friend Client;
  void close(Client& client);

  std::mutex mutex_;
  std::size_t held_ = 0;
  std::list<Client> clients_;  // Only the thread that accepts connections adds and removes.
};

}  // namespace coverset::serve
