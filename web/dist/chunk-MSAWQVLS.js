/*! Licences: licences.txt */
