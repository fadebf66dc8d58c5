"""Memory for agents in chats: what a message is about, and replaying recorded cases."""
